local expect = require("support.expect")
local reply = require("support.replies")

local function ask_about(world, replies)
  world:start({ settings = { permissions = { bash = "ask" } } })
  world:begin("go", replies)
  world:await("chat", "gy allow")
  world:point_at("thresh://chat", "gy allow")
end

local function ask_about_saving(world)
  world:start({ files = { ["a.txt"] = "one\ntwo\n" }, open = "a.txt" })
  world:command("autocmd BufWritePre * call setline(1, 'formatted')")
  world:type("cctyped<Esc>")
  world:begin("go", { reply.edit("a.txt", "two", "edited"), reply.bash("cp a.txt seen") })
  world:await("chat", "? Save a.txt before the command\nYour unsaved changes keep")
  world:point_at("thresh://chat", "gy save  gn run without saving")
end

return {
  {
    "always shows its rule, saves it, and covers the next command",
    function(world)
      ask_about(world, { reply.bash("touch made"), reply.bash("touch made") })
      local rule = assert(world:chat():match("gA always allow: saves a rule for %a+ `(touch[^`]*)`"))
      world:type("gA")
      world:await_turn()
      expect.contains(world:config(), rule)
      expect.occurs(world:chat(), "✓", 2)
    end,
  },
  {
    "the sandbox confines the command, and the next runs unasked until one wants to leave it",
    function(world)
      local leave = reply.call("bash", { command = "touch third", unsandboxed = "it needs the network" })
      ask_about(world, { reply.bash("touch first; echo x > ../thresh/leak"), reply.bash("mkdir second"), leave })
      expect.contains(world:chat(), "gb sandbox for this session: commands run unasked")
      world:type("gb")
      world:await("chat", "? Run a command outside the sandbox\n  touch third\nthe model says: it needs the network")
      world:command("Thresh! deny")
      world:await_turn()
      local made = vim.tbl_map(function(name)
        return world:exists(name)
      end, { "first", "second", "third", "../thresh/leak" })
      expect.equal(made, { true, true, false, false })
    end,
  },
  {
    "an answer is picked from a list",
    function(world)
      ask_about(world, { reply.bash("touch made") })
      world:command("Thresh answer")
      world:choose("always sandbox: ")
      world:await_turn()
      expect.contains(world:config(), 'bash = "sandbox"')
    end,
  },
  {
    "saving puts the buffer on the disk before the command, unformatted",
    function(world)
      ask_about_saving(world)
      world:type("gy")
      world:await_turn()
      expect.equal({ world:read("seen"), world:eval("getbufvar('a.txt', '&modified')") }, { "typed\nedited\n", 0 })
    end,
  },
  {
    "running without saving asks for no reason",
    function(world)
      ask_about_saving(world)
      world:type("gn")
      world:await_turn()
      expect.equal({ world:read("seen"), world:text_of("a.txt") }, { "one\ntwo\n", "typed\nedited" })
    end,
  },
  {
    "a cancel withdraws the question about saving, and saves nothing",
    function(world)
      ask_about_saving(world)
      world:await("screen", "Save?")
      world:type("<C-\\><C-n>:Thresh cancel<CR>")
      world:await_turn("cancelled")
      expect.lacks(world:chat(), "gy save")
      expect.equal({ world:read("a.txt"), world:exists("seen") }, { "one\ntwo\n", false })
    end,
  },
  {
    "never saving is remembered",
    function(world)
      ask_about_saving(world)
      world:type("gN")
      world:await_turn()
      expect.contains(world:config(), 'save = "deny"')
      world:ask("again", { reply.edit("a.txt", "edited", "again"), reply.bash("cp a.txt later") })
      expect.equal(world:read("later"), "one\ntwo\n")
    end,
  },
}
