-- Loads the plugin from this folder, for plugin managers that expect it at the root of the repository.
local folder = vim.fs.dirname(vim.fs.abspath(debug.getinfo(1, "S").source:sub(2)))

vim.opt.runtimepath:append(folder)
dofile(folder .. "/plugin/thresh.lua")

if vim.fn.getftime(folder .. "/doc/tags") < vim.fn.getftime(folder .. "/doc/thresh.txt") then
  vim.cmd("silent! helptags " .. vim.fn.fnameescape(folder .. "/doc"))
end
