local expect = require("support.expect")

local function answer(world, lines)
  world:start()
  world:ask("go", { { text = table.concat(lines, "\n") } })
end

local function set_width(world, width)
  world:lua([[vim.api.nvim_win_set_width(vim.fn.bufwinid("thresh://chat"), ...)]], width)
end

return {
  {
    "columns are aligned, with wide characters, marks and uneven rows, but not in a code block",
    function(world)
      local raw = "```\n| a | b |\n|---|---|\n```"
      answer(
        world,
        { "See:", "| Name | N |", "|---|--:|", "| `a\\|b` | 100 |", "| **日本語** | 7 |", "| x |", "End.", raw }
      )
      local grid = {
        "See:",
        "Name   │   N",
        "───────┼────",
        "a|b    │ 100",
        "日本語 │   7",
        "x      │    ",
        "End.",
        raw,
      }
      expect.contains(world:chat(), table.concat(grid, "\n"))
    end,
  },
  {
    "only real code and bold text lose their marks",
    function(world)
      answer(world, { "| A |", "|---|", "| **`x`** and **b `c` d** |", "| 2 ** 3 ** 4, *i*, ``a`b`` |" })
      expect.contains(world:chat(), "\nx and b c d\n2 ** 3 ** 4, *i*, a`b")
    end,
  },
  {
    "cells wrap to fit the window, and become a list where no grid fits",
    function(world)
      answer(world, { "| File | Why |", "|---|---|", "| src/parser/tokens.rs | splits the text into words |" })
      expect.contains(world:chat(), "src/parser/tokens.rs │ splits the text into words")
      set_width(world, 40)
      world:await("chat", "src/parser/tokens.rs │ splits the text\n                     │ into words")
      world:await("screen", "src/parser/tokens.rs │ splits the text\n")
      set_width(world, 26)
      world:await("chat", "File: src/parser/tokens.rs\nWhy: splits the text into words")
    end,
  },
}
