local expect = require("support.expect")
local reply = require("support.replies")

local CHANGES = "thresh://changes"

local function change_two_files(world)
  world:start({ files = { ["a.txt"] = "one\ntwo\n", ["b.txt"] = "three\n" }, open = "a.txt" })
  world:ask("change both", { reply.edit("a.txt", "two", "2"), reply.edit("b.txt", "three", "3") })
end

return {
  {
    "the turn's diff leads to its lines, and reverts one file and then the rest",
    function(world)
      change_two_files(world)
      world:point_at("thresh://chat", "Changed a.txt, b.txt")
      world:type("gd")
      world:await("screen", "-three")
      world:point_at(CHANGES, "+2")
      world:type("<CR>")
      expect.equal(world:eval("[bufname(), line('.')]"), { "a.txt", 2 })
      world:point_at(CHANGES, "+3")
      world:type("r")
      world:await("screen", "b.txt (reverted)")
      expect.equal({ world:read("a.txt"), world:read("b.txt") }, { "one\n2\n", "three\n" })
      world:type("R")
      world:await("screen", "a.txt (reverted)")
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "one\ntwo\n", "one\ntwo" })
    end,
  },
  {
    "a revert leaves what the user has changed since, and says so",
    function(world)
      change_two_files(world)
      world:type("Gccmine<Esc>")
      world:point_at("thresh://chat", "Changed")
      world:type("gR")
      world:choose("Revert")
      world:await("notices", "a.txt was not reverted")
      expect.equal({ world:text_of("a.txt"), world:read("b.txt") }, { "one\nmine", "three\n" })
    end,
  },
  {
    "going back to a prompt takes its turn out of the chat and returns its text",
    function(world)
      change_two_files(world)
      world:ask("later")
      world:command("Thresh rewind")
      world:choose("change both")
      world:choose("Revert the files")
      world:await("input", "change both")
      expect.equal(world:read("a.txt"), "one\ntwo\n")
      world:type(" differently<C-s>")
      world:await_turn()
      expect.contains(world:chat(), "change both differently")
      expect.lacks(world:chat(), "later")
    end,
  },
}
