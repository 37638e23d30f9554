if vim.g.loaded_thresh then
  return
end
vim.g.loaded_thresh = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify_once("Thresh needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("Thresh", function(call)
  require("thresh.commands").run(call)
end, {
  nargs = "*",
  range = true,
  bang = true,
  desc = "The Thresh coding agent",
  complete = function(lead, line, column)
    return require("thresh.commands").complete(lead, line:sub(1, column))
  end,
})

local plugs = [[
  toggle open add cancel plan allow deny answer jobs kill context compact preview prune undo diff revert rewind
  new sessions model servers
]]
for name in plugs:gmatch("%S+") do
  vim.keymap.set("n", ("<Plug>(thresh-%s)"):format(name), ("<Cmd>Thresh %s<CR>"):format(name))
end
vim.keymap.set("x", "<Plug>(thresh-add)", ":Thresh add<CR>", { silent = true })
vim.keymap.set({ "n", "x" }, "<Plug>(thresh-ask)", ":Thresh ask ")
vim.keymap.set("n", "<Plug>(thresh-steer)", ":Thresh steer ")
