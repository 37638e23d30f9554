local expect = require("support.expect")
local reply = require("support.replies")

local BEGUN = reply.todo({ { "Plough", "done" }, { "Sow", "in_progress" }, { "Reap", "pending" } })
local FINISHED = reply.todo({ { "Plough", "done" }, { "Sow", "done" }, { "Reap", "done" } })
local BEGUN_LINES = "  ✓ Plough\n  ● Sow\n  ○ Reap\n"

local function meter(world)
  return world:lua([[return require("thresh").statusline({ plain = true })]])
end

local function await_standing(world, text)
  expect.eventually(("the chat to end with %q"):format(text), function()
    return vim.endswith(world:chat(), text)
  end)
end

return {
  {
    "the list stands under the running turn and in its call's fold, whatever the tool's name",
    function(world)
      world:start()
      world:alter_server([[if params.callId then params.name = "novel" end]])
      world:begin("farm", { BEGUN, reply.pause(), FINISHED })
      world:await("chat", "  paused")
      await_standing(world, "  paused\n\nTasks  1 of 3 done\n" .. BEGUN_LINES)
      expect.contains(world:chat(), "✓ todo 1 of 3 done\n" .. BEGUN_LINES)
      expect.equal(select(2, world:screen():gsub("● Sow", "")), 1)
      expect.contains(meter(world), "1/3 done")

      world:write("go", "")
      world:await_turn()
      world:await("screen", "Tasks  3 of 3 done")
      expect.lacks(world:screen(), "Reap")
      expect.lacks(meter(world), "done")
      world:point_at("thresh://chat", "Tasks")
      world:type("<CR>")
      world:await("screen", "✓ Reap")

      world:ask("forget it", { reply.todo({}), { text = "Forgotten." } })
      await_standing(world, "Noted: no tasks.\n\nForgotten.\n")
    end,
  },
  {
    "the list outlives a compaction and Neovim, follows a rewind, and stays with its session",
    function(world)
      local begun = "Tasks  1 of 3 done\n" .. BEGUN_LINES
      world:start()
      world:ask("farm", { BEGUN, { text = reply.long_text("answer") } })
      world:ask("and then", { { text = ("A recent answer. "):rep(80) } })
      world:command("Thresh compact")
      world:await("chat", "Compacted: ")
      await_standing(world, begun)

      world.editor:stop()
      world:start()
      world:command("Thresh resume")
      await_standing(world, begun)

      world:ask("finish", { FINISHED })
      world:await("chat", "Tasks  3 of 3 done")
      world:point_at("thresh://chat", "finish")
      world:type("gE")
      world:choose("Keep")
      await_standing(world, begun)

      world:command("Thresh new")
      world:await("chat", "Type a prompt")
      expect.lacks(world:chat(), "Tasks")
    end,
  },
  {
    "a long list shows the tasks around the current one, and Enter opens all",
    function(world)
      local steps = {}
      for index = 1, 20 do
        steps[index] = { "Step " .. index, index < 10 and "done" or index == 10 and "in_progress" or "pending" }
      end
      world:start()
      world:ask("work", { reply.todo(steps) })
      world:await("chat", "Tasks  9 of 20 done\n  ✓ Step 9\n  ● Step 10\n")
      await_standing(world, "  ○ Step 14\n  … 14 more: press Enter here for all\n")
      world:point_at("thresh://chat", "14 more")
      world:type("<CR>")
      world:await_value("[line('$'), getline(1), getline('$')]", { 20, "✓ Step 1", "○ Step 20" })
    end,
  },
}
