local expect = require("support.expect")
local reply = require("support.replies")

local function new_session(world)
  world:command("Thresh new")
  world:await("chat", "Type a prompt")
  world:type("<Esc>")
end

return {
  {
    "a new session starts empty, and an old one can be picked",
    function(world)
      world:start()
      world:ask("about apples", { { text = "Apples are red." } })
      new_session(world)
      world:ask("about pears")
      expect.lacks(world.model:last_read(), "apples")
      world:command("Thresh sessions")
      expect.equal(#world:choose("about apples"), 2)
      world:await("chat", "Apples are red.")
      expect.lacks(world:chat(), "pears")
      world:ask("more")
      expect.contains(world.model:last_read(), "Apples are red.")
    end,
  },
  {
    "the latest session resumes in a new Neovim, with earlier messages on demand",
    function(world)
      world:start({ files = { ["a.txt"] = "text\n" } })
      local calls = {}
      for index = 1, 150 do
        calls[index] = reply.call("find", { pattern = "name" .. index }).calls[1]
      end
      world:ask("the first prompt", { { calls = calls } })
      world:ask("the last prompt", { { calls = calls } })
      local chat = world:chat()
      world.editor:stop()
      world:start()
      world:command("Thresh resume")
      world:await("chat", "Earlier messages")
      while world:chat():find("Earlier messages") do
        local shown = world:chat()
        world:point_at("thresh://chat", "Earlier messages")
        world:type("<CR>")
        expect.eventually("another page", function()
          return world:chat() ~= shown
        end)
      end
      expect.equal(world:chat(), chat)
    end,
  },
  {
    "a running turn is left only with a bang, and its queue is in the input on coming back",
    function(world)
      world:start()
      world:begin("wait", { { text = "Working", hang = true } })
      world:await("chat", "Working")
      expect.eventually("the meter to show work", function()
        return world:usage().activity == "working"
      end)
      world:command("Thresh new")
      world:await("notices", "a turn is running")
      world:command("Thresh ask still queued")
      world:await("chat", "still queued")
      world:command("Thresh! new")
      world:await("chat", "Type a prompt")
      expect.equal(world:input(), "")
      world:command("Thresh sessions")
      world:choose("wait")
      world:await_input("still queued")
    end,
  },
  {
    "a new session after :cd works in the new directory",
    function(world)
      world:start({ files = { ["../other/a.txt"] = "the other project\n" } })
      world:ask("hello")
      world:command("cd ../other")
      new_session(world)
      world:ask("read", { reply.read("a.txt") })
      expect.contains(world.model:last_read(), "the other project")
    end,
  },
  {
    "the model picker switches profiles",
    function(world)
      local small = vim.tbl_extend("force", world:model_settings("small-model"), { context_window = 32000 })
      world:start({ settings = { profiles = { small = small } } })
      world:open_chat()
      world:type("<Esc>gm")
      expect.contains(world:choose("small-model")[1], "in use")
      world:await("screen", "Act · small-model")
      world:await("screen", "/32k")
    end,
  },
}
