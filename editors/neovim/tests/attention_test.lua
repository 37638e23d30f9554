local expect = require("support.expect")
local reply = require("support.replies")

local function finish_after(world, command, replies, options)
  world:start({ settings = { permissions = { edit = "ask" } }, options = options })
  world:begin("go", vim.list_extend({ reply.pause() }, replies))
  world:await("chat", "  paused")
  world:command(command)
  world:write("go", "")
end

return {
  {
    "a hidden chat's question and end are announced",
    function(world)
      finish_after(world, "Thresh close", { reply.write("a.txt", "one\n") })
      world:await("notices", "a question waits: ")
      world:command("Thresh close")
      world:command("Thresh allow")
      world:await_turn()
      world:await("notices", "the turn has ended, and changed ")
    end,
  },
  {
    "another tab page, and a terminal without the focus, count as hidden",
    function(world)
      finish_after(world, "tabnew", {})
      world:await_turn()
      expect.equal(#world:notices(), 1)
      world:ask("visible", {})
      expect.equal(#world:notices(), 1)
      world:command("doautocmd FocusLost")
      world:ask("away", {})
      expect.equal(#world:notices(), 2)
    end,
  },
  {
    "it can be switched off",
    function(world)
      finish_after(world, "Thresh close", { reply.write("a.txt", "one\n") }, { notify = false })
      world:await("chat", "gy allow")
      world:command("Thresh close")
      world:command("Thresh allow")
      world:await_turn()
      expect.equal(world:notices(), {})
    end,
  },
}
