local expect = require("support.expect")
local reply = require("support.replies")

local SERVER = "echo $$ > pid; echo up; until [ -e go ]; do sleep 0.05; done; echo later; sleep 600"

local function await_no_jobs(world)
  world:await_value([[luaeval('#require("thresh").jobs()')]], 0)
  expect.eventually("the jobs to leave the chat", function()
    return not world:chat():find("x stop")
  end)
end

return {
  {
    "a job stands in the chat, and its output is followed until it is stopped",
    function(world)
      world:start()
      world:ask("serve", { reply.job(SERVER) })
      expect.equal(world:lua([[return require("thresh").jobs()]]), { { job = 1, command = SERVER, sandboxed = false } })
      expect.contains(world:lua([[return require("thresh").statusline({ plain = true })]]), "1 job")
      world:command("Thresh close")
      world:open_chat()
      world:point_at("thresh://chat", "● 1 echo")
      world:type("<CR>")
      world:await("screen", "Job 1: running")
      world:write("go", "")
      world:await_value("[getline(1, '$'), line('.')]", { { "up", "later" }, 2 })
      world:type("x")
      world:await("screen", "Job 1: stopped by the user")
      await_no_jobs(world)
      expect.equal(vim.uv.kill(assert(tonumber(world:read("pid"))), 0), nil)
    end,
  },
  {
    "one of several is picked, to show or to stop",
    function(world)
      world:start()
      world:command("Thresh jobs")
      world:await("notices", "no job is running")
      world:ask("serve", { reply.job("echo first; sleep 600"), reply.job("echo second; sleep 600") })
      world:command("Thresh jobs")
      world:choose("Job 2: echo second")
      world:await_value("getline(1)", "second")
      world:command("Thresh kill 2")
      world:await("screen", "Job 2: stopped by the user")
      world:point_at("thresh://chat", "● 1 echo first")
      world:type("x")
      await_no_jobs(world)
    end,
  },
  {
    "one outlasts a cancel, but not a restart",
    function(world)
      world:start()
      world:begin("serve", { reply.job("echo up; sleep 600"), reply.pause() })
      world:await("chat", "  paused")
      world:command("Thresh cancel")
      world:await_turn("cancelled")
      world:command("Thresh jobs")
      world:await("screen", "Job 1: running")
      world:restart_server()
      world:await("screen", "Job 1: stopped")
      await_no_jobs(world)
    end,
  },
  {
    "a new session ends them, and their output stays",
    function(world)
      world:start()
      world:ask("serve", { reply.job("echo up; sleep 600") })
      world:command("Thresh jobs")
      world:await("screen", "Job 1: running")
      world:command("Thresh new")
      world:await("screen", "Job 1: stopped with its session")
      expect.equal(world:text_of("thresh://job/1"), "up")
      await_no_jobs(world)
    end,
  },
}
