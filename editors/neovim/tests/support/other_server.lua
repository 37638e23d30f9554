-- An ordinary language server, inside the Neovim under test. It reports an error on each line that has BROKEN,
-- unless `g:silent` is set.
local heard = {}
require("seen").other_server = heard

vim.lsp.start({
  name = "other",
  cmd = function(dispatchers)
    local function check(uri)
      if vim.g.silent then
        return
      end
      local diagnostics = {}
      for row, line in ipairs(vim.api.nvim_buf_get_lines(vim.uri_to_bufnr(uri), 0, -1, true)) do
        if line:find("BROKEN") then
          local range = { start = { line = row - 1, character = 0 }, ["end"] = { line = row, character = 1 } }
          table.insert(diagnostics, { range = range, severity = 1, message = "this cannot compile", source = "other" })
        end
      end
      dispatchers.notification("textDocument/publishDiagnostics", { uri = uri, diagnostics = diagnostics })
    end
    return {
      request = function(_, _, answer)
        answer(nil, { capabilities = { textDocumentSync = { openClose = true, change = 2, save = true } } })
        return true, 1
      end,
      notify = function(method, params)
        if params and params.textDocument then
          table.insert(heard, method:match("%a+$") .. " " .. vim.fs.basename(params.textDocument.uri))
          vim.schedule_wrap(check)(params.textDocument.uri)
        end
        return true
      end,
      is_closing = function()
        return false
      end,
      terminate = function() end,
    }
  end,
})
