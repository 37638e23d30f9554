-- Starts Neovim, and fills the context with enough to compact.
local reply = require("support.replies")

return function(world, settings)
  world:start({ files = { ["big.txt"] = reply.long_text("big") }, open = "big.txt", settings = settings })
  world:ask("study big.txt", { reply.read("big.txt"), { text = reply.long_text("answer") } })
  world:ask("and then", { { text = ("A recent answer. "):rep(80) } })
  world:ask("thanks")
end
