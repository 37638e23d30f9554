local expect = require("support.expect")
local reply = require("support.replies")
local review = require("support.review")

local function expect_same_chat_after_restart(world)
  local live = world:chat()
  world:restart_server()
  world:lua([[require("thresh.chat.view").draw()]])
  expect.equal(world:chat(), live)
end

return {
  {
    "take-backs are undone one by one, also in a later Neovim",
    function(world)
      review.change_and_mark(world)
      world:type("gggXgX")
      review.await_marks(world, "a.txt", { 7 })
      world:type("<Plug>(thresh-restore)")
      world:await("notices", "restored a.txt.")
      review.await_marks(world, "a.txt", { 4, 7 })
      world.editor:stop()
      world:start({ open = "a.txt" })
      world:command("Thresh restore")
      review.await_marks(world, "a.txt", { 1, 3, 6 })
      expect.equal(world:read("a.txt"), review.AFTER)
      world:command("Thresh restore")
      world:await("notices", "nothing to restore")
    end,
  },
  {
    "after a revert, the buffers, the diff and the chat follow",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n", ["gone.txt"] = "dear\n" }, open = "a.txt" })
      world:ask("go", { reply.bash("echo 1 > a.txt; echo made > new.txt; rm gone.txt") })
      world:command("split new.txt | Thresh diff")
      world:await("screen", "revert all")
      world:type("R")
      world:await("notices", "reverted a.txt, gone.txt, new.txt. :Thresh restore undoes it.")
      world:await_value("bufexists('new.txt')", 0)
      world:await("screen", "a.txt (reverted)")
      world:command("split gone.txt")
      world:command("Thresh restore")
      world:await_value("[bufexists('gone.txt'), bufwinnr('new.txt') > 0]", { 0, 1 })
      expect.equal({ world:text_of("a.txt"), world:text_of("new.txt") }, { "1", "made" })
      world:await("screen", "new.txt (new)")
      world:await("chat", "Restored new.txt")
      expect.lacks(world:chat(), "reverted)")
      world:command("Thresh revert")
      world:await("chat", "new.txt (reverted)")
      expect.occurs(world:chat(), "Reverted a.txt", 2)
      expect_same_chat_after_restart(world)
    end,
  },
  {
    "it is offered after a rewind that reverts",
    function(world)
      review.change_and_mark(world)
      world:command("Thresh rewind")
      world:choose("change")
      world:choose("Revert the files")
      world:await("notices", ":Thresh restore undoes it.")
      world:command("Thresh restore")
      world:await("notices", "restored a.txt, b.txt.")
      expect.equal(world:text_of("a.txt") .. "\n", review.AFTER)
    end,
  },
  {
    "the slash commands revert, restore and rewind",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n" }, open = "a.txt" })
      world:ask("first")
      world:ask("use a digit", { reply.edit("a.txt", "one", "1") })
      world:ask("/revert")
      expect.contains(world:chat(), "Changed a.txt (reverted)")
      expect.contains(world:chat(), "/restore")
      world:ask("/restore")
      expect.lacks(world:chat(), "(reverted)")
      expect.equal(world:text_of("a.txt"), "1")
      world:ask("/rewind files")
      world:await_input("use a digit")
      expect.equal(world:text_of("a.txt"), "one")
      expect.contains(world:chat(), "first")
      expect.lacks(world:chat(), "Changed a.txt")
      expect_same_chat_after_restart(world)
    end,
  },
}
