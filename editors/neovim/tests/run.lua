-- Runs every tests/*_test.lua. Each returns a list of { name, function(world) }.
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. "/?.lua;" .. package.path
local World = require("support.world")

local passed, failed = 0, 0
io.write("Neovim ", tostring(vim.version()), "\n")

for file in vim.fs.dir(folder) do
  local suite = file:match("^(.*)_test%.lua$")
  for _, test in ipairs(suite and dofile(folder .. "/" .. file) or {}) do
    local name = suite .. ": " .. test[1]
    if name:find(arg[1] or "", 1, true) then
      local world = World.new(vim.fs.dirname(folder))
      local ok, failure = xpcall(function()
        test[2](world)
        world:check_nothing_broke()
      end, debug.traceback)
      if ok then
        passed = passed + 1
        io.write("ok    ", name, "\n")
      else
        failed = failed + 1
        io.write("FAIL  ", name, "\n", failure, "\n", world:describe(), "\n")
      end
      io.flush()
      world:close()
    end
  end
end

io.write(("%d passed, %d failed\n"):format(passed, failed))
vim.cmd.cquit({ count = (failed > 0 or passed == 0) and 1 or 0 })
