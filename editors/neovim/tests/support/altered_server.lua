-- Runs inside the Neovim under test, between the real server and the plugin. See `World:alter_server`.
local alter = assert(loadstring("local method, params, result, failure = ...\n" .. ... .. "\nreturn failure"))
local start = vim.lsp.rpc.start

---@diagnostic disable-next-line: duplicate-set-field
vim.lsp.rpc.start = function(command, dispatchers, options)
  local notification = dispatchers.notification
  dispatchers.notification = function(method, params)
    if alter(method, params) ~= "lost" then
      notification(method, params)
    end
  end
  local rpc = start(command, dispatchers, options)
  local request = rpc.request
  rpc.request = function(method, params, callback, ...)
    return request(method, params, function(failure, result, ...)
      failure = alter(method, params, result, failure)
      if failure ~= "lost" then
        callback(failure, result, ...)
      end
    end, ...)
  end
  return rpc
end
