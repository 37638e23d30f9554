local expect = require("support.expect")
local reply = require("support.replies")

local function attached(world)
  return world:lua([[
    local buffers = vim.tbl_keys(vim.lsp.get_clients({ name = "thresh" })[1].attached_buffers)
    return vim.fn.sort(vim.tbl_map(vim.fn.bufname, buffers))
  ]])
end

local function start_other_server(world)
  world:command("luafile " .. vim.fn.fnameescape(world.plugin .. "/tests/support/other_server.lua"))
end

local function undisturbed(name, keys, mode)
  return {
    "a turn edits and reloads buffers while the user is in " .. name,
    function(world)
      world:start({ files = { ["a.txt"] = "one\ntwo\n" }, open = "a.txt" })
      local steps = { reply.pause(), reply.bash("echo three >> a.txt"), reply.edit("a.txt", "three", "3") }
      world:write("closed.py", "def f(): pass\n")
      table.insert(steps, 2, reply.call("code", { action = "outline", path = "closed.py" }))
      world:begin("go", steps)
      world:await("chat", "paused\n")
      world:type(keys)
      world:await_value("mode()", mode)
      world:write("go", "")
      world:await_turn()
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "one\ntwo\n3\n", "one\ntwo\n3" })
      expect.equal(world:eval("[mode(), bufexists('closed.py')]"), { mode, 0 })
    end,
  }
end

-- The command stands for any tool that changes a file behind the editor's back.
local function after_tool(description, kind, text)
  return {
    description,
    function(world)
      world:start({ files = { ["a.txt"] = "old\n" }, open = "a.txt" })
      world:alter_server(([[if params.callId then params.name, params.toolKind = "novel", %s end]]):format(kind))
      world:ask("run", { reply.bash("echo changed > a.txt") })
      expect.contains(world:chat(), "✓ bash echo changed")
      expect.equal(world:text_of("a.txt"), text)
    end,
  }
end

return {
  after_tool("buffers reload after a tool of the kind command, whatever its name", '"command"', "changed"),
  after_tool("buffers reload after a tool of the kind other", '"other"', "changed"),
  after_tool("buffers are left alone after a tool of the kind search", '"search"', "old"),
  undisturbed("Insert mode", "i", "i"),
  undisturbed("Visual mode", "vl", "v"),
  undisturbed("Visual mode in the chat", "<C-w>lggVj", "V"),
  undisturbed("the command line", ":abc", "c"),
  undisturbed("a terminal", ":split | terminal cat<CR>i", "t"),
  {
    "in the command-line window an edit is saved, and a reload waits until it closes",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n" }, open = "a.txt" })
      local steps = { reply.edit("a.txt", "one", "1"), reply.bash("echo two >> a.txt"), reply.edit("a.txt", "1", "I") }
      world:begin("go", { reply.pause(), unpack(steps) })
      world:type("q:")
      world:write("go", "")
      world:await("chat", "✓ bash echo two")
      world:type(":quit<CR>")
      world:await_turn()
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "I\ntwo\n", "I\ntwo" })
    end,
  },
  {
    "nothing starts before the first use; then every file of the workspace is attached, whatever its type",
    function(world)
      world:start({ files = { ["a.rs"] = "", LICENSE = "", ["../outside.txt"] = "" }, open = "a.rs" })
      expect.equal(world:lua([[return { require("thresh").statusline(), #vim.lsp.get_clients() }]]), { "", 0 })
      world:command("edit ../outside.txt | help")
      world:ask("hello")
      world:command("close | edit LICENSE | edit unborn.xyz")
      expect.eventually("the buffers to be attached", function()
        return vim.deep_equal(attached(world), { "LICENSE", "a.rs", "unborn.xyz" })
      end)
    end,
  },
  {
    "the server follows a buffer through :edit!, :saveas and :bdelete",
    function(world)
      world:start({ files = { ["a.txt"] = "disk\n" }, open = "a.txt" })
      world:ask("hello")
      for index, step in ipairs({
        { "cclost<Esc>:edit!<CR>ccafter-reload<Esc>", "a.txt", "after-reload" },
        { ":silent saveas b.txt<CR>ccafter-rename<Esc>", "b.txt", "after-rename" },
        { "ccdiscarded<Esc>:new<CR>:bdelete! b.txt<CR>", "b.txt", "after-reload" },
      }) do
        world:type(step[1])
        world:ask("step" .. index, { reply.read(step[2]) })
        expect.contains(world.model:last_read():match("step" .. index .. ".*"), step[3])
      end
    end,
  },
  {
    "buffers reload after a command changes, creates or deletes their files, unless they have unsaved changes",
    function(world)
      local files =
        { ["shown.txt"] = "old\n", ["hidden.txt"] = "old\n", ["dirty.txt"] = "old\n", ["gone.txt"] = "old\n" }
      world:start({ files = files })
      world:command("set noautoread | edit hidden.txt | edit gone.txt | edit born.txt | edit dirty.txt")
      world:type("cctyped<Esc>:edit shown.txt<CR>")
      world:ask("run", { reply.bash("for f in shown hidden dirty born; do echo changed > $f.txt; done; rm gone.txt") })
      for name, text in pairs({ shown = "changed", hidden = "changed", born = "changed", dirty = "typed", gone = "old" }) do
        expect.equal({ name, world:text_of(name .. ".txt") }, { name, text })
      end
    end,
  },
  {
    "another language server stays attached, hears of the agent's save, and of no other file",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n", ["b.txt"] = "" }, open = "a.txt" })
      start_other_server(world)
      world:ask("edit", { reply.edit("a.txt", "one", "two") })
      world:command("split b.txt")
      world:ask("hello")
      world:command("silent write | close")
      local heard = world:lua([[return require("seen").other_server]])
      expect.equal(heard, { "didOpen a.txt", "didChange a.txt", "didSave a.txt" })
      world:ask("run", { reply.bash("echo three > a.txt") })
      expect.equal(world:lua([[return #vim.lsp.get_clients({ bufnr = 0 })]]), 2)
    end,
  },
  {
    "the model is told of the errors that another server reports after an edit",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n" }, open = "a.txt" })
      start_other_server(world)
      -- The server waits only briefly for the editor, which a loaded machine can miss.
      expect.eventually("the error to reach the model", function()
        world:ask("edit", { reply.edit("a.txt", "one", "BROKEN"), reply.edit("a.txt", "BROKEN", "one") })
        return world.model:last_read():find("this cannot compile")
      end)
    end,
  },
  {
    "a buffer is being checked only while a report can be expected",
    function(world)
      local function state_after(change)
        return world:lua([[vim.cmd(...); return require("thresh.editor.snapshot").handle({})]], change)
      end
      world:start({ files = { ["a.txt"] = "one\ntwo\n" }, open = "a.txt" })
      world:open_chat()
      world:point_at("a.txt", "one")
      expect.equal(state_after("normal! Ax").checking, {})
      world:command("let g:silent = 1")
      start_other_server(world)
      expect.eventually("a silent server to be given up on", function()
        return #state_after("").checking == 0
      end)
      expect.equal(state_after("normal! Ax").checking, {})

      world:command("unlet g:silent | normal! ABROKEN")
      local reported = expect.eventually("a report", function()
        return state_after("").diagnostics[1]
      end)
      expect.equal({ reported.line, reported.endLine }, { 0, 1 })
      expect.equal(state_after("normal! Ax").checking, { reported.uri })
    end,
  },
  {
    "a prompt from the chat carries the file and the cursor that the user left",
    function(world)
      world:start({ files = { ["src/where.txt"] = ("line\n"):rep(500) }, open = "src/where.txt" })
      world:type("437G")
      world:open_chat()
      expect.eventually("the cursor to reach the model", function()
        world:ask("hello")
        return world.model:last_read():find("src/where.txt[^\n]*437")
      end)
    end,
  },
  {
    "a long buffer is sent in parts, and the server's copy stays the same as Neovim's",
    function(world)
      local lines = {}
      for number = 1, 1200 do
        lines[number] = "é" .. number .. "\r\n"
      end
      world:start({ files = { ["long.txt"] = table.concat(lines) }, open = "long.txt" })
      world:ask("hello")
      world:lua([[
        local client = vim.lsp.get_clients({ name = "thresh" })[1]
        local notify = client.notify
        vim.g.parts = 0
        client.notify = function(self, method, params)
          vim.g.parts = vim.g.parts + (vim.tbl_get(params, "contentChanges", 1, "range") and 1 or 0)
          return notify(self, method, params)
        end
        vim.api.nvim_set_current_win(vim.fn.bufwinid("long.txt"))
      ]])
      local edits = { "5s/é/x/", "7,9d", "1d", "20t0", "30,31m100", "undo", "$d", "40s/$/\\r\\r/", "$-1s/é//" }
      for _, command in ipairs(vim.list_extend(edits, { "3s/é/\\=nr2char(10)/", "set ff=unix", "50d", "60d" })) do
        world:command(command)
        world:lua([[require("thresh.editor.documents").flush()]])
      end
      expect.equal(world:eval("g:parts >= 8"), 1)
      world:ask("read", { reply.read("long.txt") })
      expect.contains(world.model:last_read(), "unsaved buffer]\n" .. world:text_of("long.txt") .. "\n")
    end,
  },
}
