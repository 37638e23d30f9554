local expect = require("support.expect")

local function send(world, keys)
  world:type(keys .. "<C-s>")
  world:await_turn()
  return world.model:last_read()
end

local function open_terminal(world)
  world:start({ files = { ["print"] = "printf 'first words\\nsecond words\\n'" } })
  world:command("terminal sh print")
  world:await("screen", "second words")
end

return {
  {
    "a folder, the diff and the problems are completed and attached",
    function(world)
      world:start({ files = { ["src/deep.txt"] = "", ["a.txt"] = "one\n" }, open = "a.txt" })
      local commit = "git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm first"
      world:lua("vim.fn.system(...)", commit .. "; echo uncommitted > src/deep.txt")
      world:lua([[vim.diagnostic.set(vim.api.nvim_create_namespace("t"), vim.fn.bufadd("src/deep.txt"),
        { { lnum = 0, col = 0, message = "a bad word" } })]])
      world:command("Thresh add src")
      world:await_input("@src/ ")
      world:command("Thresh add :problems")
      world:type("@:di")
      world:await_menu({ ":diff" })
      local read = send(world, "<C-n> please")
      for _, part in ipairs({ "[src/, attached", "+uncommitted", "a bad word" }) do
        expect.contains(read, part)
      end
    end,
  },
  {
    "a mention that is typed while the server starts is completed",
    function(world)
      local slow =
        { "sh", "-c", 'until [ -e go ]; do sleep 0.05; done; exec "$0" lsp', vim.fs.abspath(vim.env.THRESH_BIN) }
      world:start({ options = { cmd = slow } })
      world:type(":Thresh open<CR>@:prob")
      world:await_input("@:prob")
      world:write("go", "")
      world:await_menu({ ":problems" })
    end,
  },
  {
    "the quickfix list is attached, unless its mention is deleted",
    function(world)
      world:start({ files = { ["a.txt"] = "one\n" } })
      world:command("Thresh add :quickfix")
      world:await("notices", "the quickfix list is empty")
      world:command("call setqflist([#{filename: 'a.txt', lnum: 1, col: 2, type: 'E', text: 'it broke'}])")
      world:command("Thresh add :quickfix")
      world:await_input("[quickfix list] ")
      expect.lacks(send(world, "<BS><BS> no"), "it broke")
      world:command("copen")
      world:type(":Thresh add<CR>")
      expect.contains(send(world, "fix"), "a.txt:1:2: error: it broke")
    end,
  },
  {
    "a terminal is attached as output",
    function(world)
      open_terminal(world)
      world:open_chat()
      world:command("Thresh add :terminal")
      world:await_input("[terminal: sh print] ")
      local read = send(world, "why")
      expect.contains(read, "[terminal: sh print, attached by the user]")
      expect.contains(read, "first words\nsecond words")
    end,
  },
  {
    "so is a selection of it",
    function(world)
      open_terminal(world)
      world:type("2GV:Thresh ask why<CR>")
      world:await_turn()
      expect.contains(world.model:last_read(), "attached by the user]\nsecond words")
      expect.lacks(world.model:last_read(), "first words")
    end,
  },
  {
    "two parts of one terminal have two names, and one can be left out",
    function(world)
      open_terminal(world)
      local terminal = world:lua("return vim.api.nvim_get_current_win()")
      world:command("1Thresh add")
      world:await_input("[terminal: sh print] ")
      world:type("<Esc>")
      world:lua(("vim.api.nvim_set_current_win(%d)"):format(terminal))
      world:command("2Thresh add")
      world:await_input("[terminal: sh print] [terminal: sh print, 2] ")
      world:type("<Esc>0df]A")
      local read = send(world, "why")
      expect.contains(read, "second words")
      expect.lacks(read, "first words")
    end,
  },
}
