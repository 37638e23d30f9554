local expect = require("support.expect")
local fill_context = require("support.long_session")

local SUMMARY = "thresh://summary"
local EDITED = "The model's summary.\nMy own line."

local function open_preview(world)
  world.model:script({ summaries = { { text = "The model's summary." } } })
  world:command("Thresh preview")
  world:await_value("bufname()", SUMMARY)
end

local function survives(cause, act)
  return {
    "edits outlive " .. cause .. ", and can be applied",
    function(world)
      fill_context(world)
      open_preview(world)
      world:type("oMy own line.<Esc>")
      expect.equal(world:text_of(SUMMARY), EDITED)
      act(world)
      world:await("screen", "My own line.")
      expect.equal(world:text_of(SUMMARY), EDITED)
      world:point_at("^" .. SUMMARY .. "$", "My own")
      world:type(":w<CR>")
      world:await("chat", "Compacted: ")
      world:ask("go on")
      expect.contains(world.model:last_read(), EDITED)
      expect.lacks(world:screen(), "Summary: ")
    end,
  }
end

return {
  survives("a second preview", function(world)
    world.model:script({ summaries = { { text = "Another summary." } } })
    world:command("Thresh preview")
    world:await("screen", "Another summary.")
  end),
  survives("a restart", function(world)
    world:restart_server()
  end),
  survives("a crash", function(world)
    world:kill_server()
    world:await("notices", "The session has resumed")
  end),
  survives("another session", function(world)
    world:command("Thresh new")
    world:await_value("bufexists('thresh://summary')", 0)
    world:command("Thresh resume")
  end),
  survives("Neovim", function(world)
    world:type(":qa!<CR>")
    world.editor.process:wait(expect.TIMEOUT_MS)
    world:start()
    world:command("Thresh resume")
  end),
  {
    "an edited summary that is outdated can be read but not applied, until it is discarded",
    function(world)
      fill_context(world)
      open_preview(world)
      world:type("oMy own line.<Esc>")
      world:command("Thresh compact")
      world:await("screen", "Outdated summary")
      world.editor:stop()
      world:start()
      world:command("Thresh resume")
      world:await("screen", "Outdated summary")
      world:point_at(SUMMARY, "My own")
      world:type(":w<CR>")
      world:await("notices", "Make a new one")
      expect.equal(world:text_of(SUMMARY), EDITED)
      world:type(":q!<CR>")
      expect.equal(world:request("thresh/listPreviews").previews, {})
    end,
  },
  {
    "writing a preview applies the edited summary",
    function(world)
      fill_context(world)
      open_preview(world)
      expect.equal(world:text_of(SUMMARY), "The model's summary.")
      expect.contains(world:screen(), "The summary replaces")
      expect.lacks(world:chat(), "Compacted")
      world:type("oMy own line.<Esc>:w<CR>")
      world:await("chat", "Compacted: ")
      world:await_value("bufexists('thresh://summary')", 0)
      world:ask("go on")
      expect.contains(world.model:last_read(), "The model's summary.\nMy own line.")
    end,
  },
  {
    "a summary that the server refuses comes back after :wq, and :q! discards it",
    function(world)
      fill_context(world)
      open_preview(world)
      world:lua([[vim.api.nvim_buf_set_lines(0, 0, -1, true, vim.fn["repeat"]({ "far too many words" }, 8000))]])
      local notices = #world:notices()
      world:type(":wq<CR>")
      expect.eventually("the refusal", function()
        return #world:notices() > notices
      end)
      expect.equal(world:eval("[bufname(), line('$'), &modified]"), { SUMMARY, 8000, 1 })
      world:type(":q!<CR>")
      world:ask("go on")
      expect.contains(world.model:last_read(), "answer line 150")
    end,
  },
  {
    "a preview can be cancelled while it is written",
    function(world)
      fill_context(world)
      world.model:script({ summaries = { { hang = true } } })
      local requests = #world.model:log().requests
      world:command("Thresh preview")
      expect.eventually("the request for a summary", function()
        return #world.model:log().requests > requests
      end)
      world:await("screen", "^C stop")
      world:point_at("thresh://chat", "thanks")
      -- Typed just as the window changes, this key can interrupt Neovim instead of reaching its mapping.
      world:lua([[vim.api.nvim_feedkeys(vim.keycode("<C-c>"), "t", false)]])
      world:await("screen", "^S send")
      world:ask("go on")
      expect.equal(world:eval("bufexists('thresh://summary')"), 0)
      expect.lacks(table.concat(world:notices()), "Cancelled")
    end,
  },
}
