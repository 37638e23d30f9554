local expect = require("support.expect")
local reply = require("support.replies")

local function start_with(world, bytes, settings)
  world:start({ files = { ["a.txt"] = bytes }, open = "a.txt", settings = settings })
end

local function saves(name, before, old, new, after)
  return {
    name,
    function(world)
      start_with(world, before)
      local original = world:text_of("a.txt")
      world:ask("edit", { reply.read("a.txt"), reply.edit("a.txt", old, new) })
      expect.equal(world:read("a.txt"), after)
      expect.equal(world:eval("[&modified, &fixendofline, undotree().seq_last]"), { 0, 1, 1 })
      world:type("u")
      expect.equal(world:text_of("a.txt"), original)
      world:command("setlocal nofixendofline | silent write")
      expect.equal(world:read("a.txt"), before)
      world:command("silent redo | silent write")
      expect.equal(world:read("a.txt"), after)
    end,
  }
end

local function utf16(text)
  return "\255\254" .. text:gsub(".", "%0\0")
end

return {
  saves(
    "emoji before the change",
    "😀é 👩‍👩‍👧 one 😀\n",
    "one",
    "twö🎉",
    "😀é 👩‍👩‍👧 twö🎉 😀\n"
  ),
  saves("CRLF", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"),
  saves("mixed line endings", "a\r\nb\nc\r\nd\n", "c", "see", "a\r\nb\nsee\r\nd\n"),
  saves("a carriage return inside a line", "a\rb\nc\n", "c", "see", "a\rb\nsee\n"),
  saves("no final newline", "a\nb", "a", "x", "x\nb"),
  saves("a line added after a last line without a newline", "a\nb", "b", "b\nc", "a\nb\nc"),
  saves("the final newline added", "a\nb", "b", "b\n", "a\nb\n"),
  saves("the final newline removed", "a\nb\n", "b\n", "b", "a\nb"),
  saves("the last line removed", "a\nb\n", "b\n", "", "a\n"),
  saves("everything removed", "a\nb\n", "a\nb\n", "", ""),
  saves("a byte order mark", "\239\187\191a\nb\n", "a", "x", "\239\187\191x\nb\n"),
  saves("Latin-1", "caf\233 one\n", "one", "two", "caf\233 two\n"),
  saves("UTF-16", utf16("one\r\n"), "one", "two", utf16("two\r\n")),
  {
    "several changes in one edit are one undo step, and the cursor and marks stay on their text",
    function(world)
      start_with(world, "one\ntwo\nthree\nfour\n")
      world:type("2Gma3Gl")
      local edits = { { old_text = "one", new_text = "zero\none" }, { old_text = "four", new_text = "4" } }
      world:ask("edit", { reply.call("edit", { path = "a.txt", edits = edits }) })
      expect.equal(world:read("a.txt"), "zero\none\ntwo\nthree\n4\n")
      expect.equal(world:eval([=[[line("."), col("."), line("'a")]]=]), { 4, 2, 3 })
      world:type("u")
      expect.equal(world:text_of("a.txt"), "one\ntwo\nthree\nfour")
    end,
  },
  {
    "two edits in a row are saved, and undo one at a time",
    function(world)
      start_with(world, "one\ntwo\n")
      local calls = { reply.edit("a.txt", "one", "1").calls[1], reply.edit("a.txt", "1\ntwo", "1\n2").calls[1] }
      world:ask("edit", { { calls = calls } })
      expect.equal(world:read("a.txt"), "1\n2\n")
      world:type("u")
      expect.equal(world:text_of("a.txt"), "1\ntwo")
      world:type("u")
      expect.equal(world:text_of("a.txt"), "one\ntwo")
    end,
  },
  {
    "a buffer with unsaved changes is edited but not saved",
    function(world)
      start_with(world, "one\n")
      world:type("otyped<Esc>")
      world:ask("edit", { reply.edit("a.txt", "typed", "edited") })
      expect.equal(world:text_of("a.txt"), "one\nedited")
      expect.equal(world:read("a.txt"), "one\n")
      world:type("u")
      expect.equal(world:text_of("a.txt"), "one\ntyped")
    end,
  },
  {
    "typing in a freshly opened buffer while the edit is in flight is kept",
    function(world)
      world:start({ files = { ["a.txt"] = "one\ntwo\n" } })
      world:open_chat()
      world:type("<Esc><C-w>h:edit a.txt<CR>")
      -- The user's keys land after the server has computed the edit, and before the plugin is given it.
      world:lua([[
        local handlers = vim.lsp.get_clients({ name = "thresh" })[1].handlers
        local apply = handlers["thresh/applyEdit"]
        handlers["thresh/applyEdit"] = function(...)
          handlers["thresh/applyEdit"] = apply
          vim.cmd("normal! ggOtyped 😀")
          return apply(...)
        end
      ]])
      world:ask("edit", { reply.edit("a.txt", "two", "2") })
      expect.equal(world:text_of("a.txt"), "typed 😀\none\n2")
      expect.equal(world:read("a.txt"), "one\ntwo\n")
    end,
  },
  {
    "an edit during Insert mode is an undo step of its own",
    function(world)
      start_with(world, "one\ntwo\n")
      world:begin("edit", { reply.pause(), reply.edit("a.txt", "two", "2") })
      world:type("A before")
      world:write("go", "")
      world:await_turn()
      world:type(" after<Esc>")
      expect.equal(world:text_of("a.txt"), "one before after\n2")
      for _, expected in ipairs({ "one before\n2", "one before\ntwo", "one\ntwo" }) do
        world:type("u")
        expect.equal(world:text_of("a.txt"), expected)
      end
    end,
  },
  {
    "an edit after a formatter changed the file on disk keeps the formatter's work",
    function(world)
      start_with(world, "x=1\r\ny=2\r\n")
      world:command("set noautoread")
      world:ask("read", { reply.read("a.txt") })
      world:write("a.txt", "x = 1\ny = 2\n")
      world:ask("edit", { reply.edit("a.txt", "y = 2", "y = 3") })
      expect.equal(world:read("a.txt"), "x = 1\ny = 3\n")
      expect.equal(world:text_of("a.txt"), "x = 1\ny = 3")
      expect.equal(world:eval("[&modified, &autoread, &l:autoread]"), { 0, 0, -1 })
    end,
  },
  {
    "a save runs no formatter, and does not ask about a file that was only touched",
    function(world)
      start_with(world, "one\n")
      world:command("autocmd BufWritePre,BufWritePost * call setline(1, 'formatted')")
      vim.uv.fs_utime(world.project .. "/a.txt", os.time() + 100, os.time() + 100)
      world:ask("edit", { reply.edit("a.txt", "one", "two") })
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "two\n", "two" })
    end,
  },
  {
    "a hidden buffer, and one whose file and folder do not exist yet",
    function(world)
      start_with(world, "one\n")
      world:command("edit new\\ é/b.txt")
      world:ask("edit", { reply.edit("a.txt", "one", "two"), reply.write("new é/b.txt", "fresh\n") })
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "two\n", "two" })
      expect.equal({ world:read("new é/b.txt"), world:eval("getline(1, '$')") }, { "fresh\n", { "fresh" } })
    end,
  },
  {
    "a read-only buffer is left alone, and the model is told",
    function(world)
      start_with(world, "one\n")
      world:command("setlocal readonly")
      world:ask("edit", { reply.edit("a.txt", "one", "two") })
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "one\n", "one" })
      expect.contains(world.model:last_read(), "read-only")
    end,
  },
}
