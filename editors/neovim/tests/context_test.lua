local expect = require("support.expect")
local fill_context = require("support.long_session")
local reply = require("support.replies")

local CONTEXT = "thresh://context"

local function statusline(world)
  return world:lua([[
    local drawn = vim.api.nvim_eval_statusline("%{%v:lua.require'thresh'.statusline()%}", { highlights = true })
    return { text = drawn.str, groups = vim.iter(drawn.highlights):map(function(item) return item.group end):join(" ") }
  ]])
end

return {
  {
    "the whole path: unsaved text, stale text in the meter, an edit, a compaction and its undo",
    function(world)
      local text = reply.long_text("big")
      world:start({ files = { ["big.txt"] = text }, open = "big.txt" })
      world:type("Ounsaved 😀<Esc>")
      world:ask("read it", { reply.read("big.txt"), { text = reply.long_text("answer") } })
      expect.contains(world.model:last_read(), "unsaved 😀")

      expect.lacks(statusline(world).text, "reclaimable")
      world:type("Ityped <Esc>")
      world:await("screen", "k reclaimable")
      world:ask("edit it", { reply.edit("big.txt", "unsaved", "edited") })
      expect.equal({ world:eval("getline(1)"), world:read("big.txt") }, { "typed edited 😀", text })

      world:ask("thanks", { { text = ("A recent answer. "):rep(80) } })
      local before = world:usage().tokens
      world.model:script({ summaries = { { text = "We read big.txt." } } })
      world:command("Thresh compact the emoji")
      world:await_turn()
      expect.contains(world.model:last_read(), "the emoji")
      assert(world:usage().tokens < before / 2, vim.inspect(world:usage()))
      assert(world:chat():find("Compacted: [%d.]+k → [%d.]+k? tokens"), world:chat())
      world:ask("go on")
      expect.contains(world.model:last_read(), "We read big.txt.")
      expect.lacks(world.model:last_read(), "answer line 150")

      world:command("Thresh undo")
      world:await("chat", "Undone: ")
      world:ask("once more")
      expect.contains(world.model:last_read(), "answer line 150")
    end,
  },
  {
    "the meter shows size, cost and work in progress, in the winbar too",
    function(world)
      world:start({ settings = { model = { input_price = 1000, output_price = 1000 } } })
      world:ask("hello")
      local text = vim.trim(statusline(world).text)
      assert(text:find("^~?[%d.]+k?/100k %d+%% %$[%d.]+$"), text)
      expect.equal(world:lua([[return require("thresh").statusline({ plain = true })]]), text)
      expect.contains(world:screen():match("[^\n]*"), text)
      world:begin("wait", { { hang = true } })
      expect.eventually("the spinner", function()
        return statusline(world).groups:find("ThreshMeterBusy")
      end)
    end,
  },
  {
    "the meter changes colour as the threshold nears",
    function(world)
      world:start({ settings = { compaction = { auto = false, prune = "off", trigger = 10000 } } })
      local seen = {}
      repeat
        world:ask("more", { { text = ("word "):rep(500) } })
        local group = statusline(world).groups:match("ThreshMeter%a*")
        seen[#seen + 1] = seen[#seen] ~= group and group or nil
      until world:usage().tokens > 10000
      expect.equal(seen, { "ThreshMeter", "ThreshMeterWarning", "ThreshMeterCritical" })
    end,
  },
  {
    "a click on the meter compacts",
    function(world)
      fill_context(world)
      world:command("redraw")
      local column = world:eval("win_screenpos(bufwinid('thresh://chat'))[1]") + 14
      world.editor:call("nvim_input_mouse", "left", "press", "", 0, 0, column)
      world:await("chat", "Compacted: ")
    end,
  },
  {
    "the context window shows kinds and files, follows the buffer, and pins, prunes, drops and compacts",
    function(world)
      fill_context(world)
      world:command("Thresh context")
      world:await("screen", "fresh      big.txt")
      assert(world:text_of(CONTEXT):find("█.*░.*│.*■ system.*■ files %d"), world:text_of(CONTEXT))
      world:point_at(CONTEXT, "fresh")
      world:type("p")
      world:await("screen", "big.txt  pinned")
      world:type("p")
      world:await_value("getline('.') =~ 'pinned'", 0)
      world:type("d")
      world:await("notices", "dropped, ")
      world:type("u")
      world:await("notices", "undone, ")
      world:lua([[vim.api.nvim_buf_set_lines(vim.fn.bufnr("big.txt"), 0, -1, true, { "new" })]])
      world:await("screen", "stale      big.txt")
      world:type("P")
      world:await("chat", "Pruned ")
      assert(world:chat():find("Pruned %d+ entr%a+: [%d.]+k → [%d.]+k tokens"), world:chat())
      world:type("c")
      world:await("chat", "Compacted: ")
      world:type("q")
      expect.equal(world:eval("bufname()"), "big.txt")
    end,
  },
  {
    "the meter and the open context window follow a closed file that changes on disk",
    function(world)
      world:start({ files = { ["big.txt"] = reply.long_text("big") } })
      world:ask("study it", { reply.read("big.txt") })
      world:command("Thresh context")
      world:await("screen", "fresh      big.txt")
      expect.lacks(statusline(world).text, "reclaimable")
      world:write("big.txt", "rewritten\n")
      world:await("screen", "stale      big.txt")
      expect.contains(world:screen():match("[^\n]*"), "k reclaimable")
      expect.equal({ world:usage().staleCopies, world:eval("bufexists('big.txt')") }, { 1, 0 })
    end,
  },
  {
    "a slow double click compacts once, however quick the compaction",
    function(world)
      fill_context(world)
      world:command("redraw")
      local column = world:eval("win_screenpos(bufwinid('thresh://chat'))[1]") + 4
      world:pass_time(0)
      world.editor:call("nvim_input_mouse", "left", "press", "", 0, 0, column)
      world:await_turn()
      world:pass_time(800)
      world:command("Thresh compact")
      world:ask("go on", { { text = reply.long_text("more") } })
      expect.contains(world.model:last_read(), "go on")
      expect.occurs(world:chat(), "Compacted", 1)
      world:pass_time(1000)
      world:command("Thresh compact")
      world:await_turn()
      expect.occurs(world:chat(), "Compacted", 2)
    end,
  },
  {
    "a pinned entry is listed under the checkpoint, to be unpinned or dropped",
    function(world)
      fill_context(world)
      world:command("Thresh context")
      for _, label in ipairs({ "study big.txt", "answer line 1 " }) do
        world:await("screen", label)
        world:point_at(CONTEXT, label)
        world:type("p")
        world:await_value("getline('.') =~ 'pinned'", 1)
      end
      world:type("c")
      world:await_turn()
      world:await("screen", "└ answer line 1")
      assert(world:text_of(CONTEXT):find("checkpoint[^\n]*\n[^\n]*└ study big.txt  pinned"), world:text_of(CONTEXT))
      world:point_at(CONTEXT, "└ study")
      world:type("p")
      world:await_value("search('study big.txt  pinned', 'n')", 0)
      world:point_at(CONTEXT, "└ answer")
      world:type("d")
      world:await("notices", "dropped, ")
      world:ask("go on")
      expect.lacks(world.model:last_read(), "answer line 150")
    end,
  },
}
