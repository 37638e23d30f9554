local expect = require("support.expect")
local reply = require("support.replies")

return {
  {
    "without BufModifiedSet, as in 0.13, it starts and knows which buffers are saved",
    function(world)
      world:start({ files = { ["a.txt"] = "one\ntwo\n" }, open = "a.txt" })
      world:lua([[local exists, create = vim.fn.exists, vim.api.nvim_create_autocmd
      vim.fn.exists = function(name)
        return name == "##BufModifiedSet" and 0 or exists(name)
      end
      vim.api.nvim_create_autocmd = function(events, options)
        assert(not vim.inspect(events):find("BufModifiedSet"), "Invalid 'event'")
        return create(events, options)
      end]])
      world:ask("hello", { { text = "yes" } })
      world:type("cctyped<Esc>")
      world:ask("unsaved", { reply.edit("a.txt", "two", "2") })
      expect.equal({ world:read("a.txt"), world:text_of("a.txt") }, { "one\ntwo\n", "typed\n2" })
      world:command("write")
      world:ask("saved", { reply.edit("a.txt", "2", "3") })
      expect.equal(world:read("a.txt"), "typed\n3\n")
    end,
  },
}
