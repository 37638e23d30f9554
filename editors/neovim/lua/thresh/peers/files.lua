---Tells the other language servers of files that Thresh has written. On Linux, Neovim watches none for them.
local peers = require("thresh.peers")

local M = {}

---Handles `thresh/filesChanged`.
---@param params lsp.DidChangeWatchedFilesParams
function M.announce(params)
  for _, client in ipairs(peers.list()) do
    if client.initialized then
      client:notify("workspace/didChangeWatchedFiles", { changes = params.changes })
    end
  end
end

return M
