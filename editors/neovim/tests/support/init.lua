-- The init file of the Neovim under test. It records what tests wait for.
dofile(vim.env.THRESH_TEST_PLUGIN .. "/load.lua")
vim.g.thresh = vim.json.decode(vim.env.THRESH_TEST_OPTIONS)

local seen = { notices = {}, turns = {} }
package.loaded.seen = seen

vim.notify = function(message)
  table.insert(seen.notices, message)
end

vim.ui.select = function(items, options, on_choice)
  seen.choice = { labels = vim.tbl_map(options.format_item or tostring, items), items = items, answer = on_choice }
end

vim.api.nvim_create_autocmd("User", {
  pattern = "ThreshEvent",
  callback = function(event)
    if event.data.kind == "turnEnded" then
      table.insert(seen.turns, event.data.outcome)
    end
  end,
})
