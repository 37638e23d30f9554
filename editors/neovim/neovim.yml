# What selene may assume: Lua 5.1 with Neovim's global.
base: lua51
globals:
  vim:
    any: true
  # selene's own definitions allow only a string for the first, and demand a message for the second.
  error:
    args:
      - type: any
      - type: number
        required: false
  assert:
    args:
      - type: any
      - type: any
        required: false
