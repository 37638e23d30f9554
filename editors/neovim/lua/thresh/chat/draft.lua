---The next prompt: the input's text, its attachments, and the returned messages that it holds.
local input = require("thresh.chat.input")
local outputs = require("thresh.chat.outputs")

local M = {}

local GAP = "\n\n"

---@class thresh.Draft
---@field text string
---@field attachments thresh.Attachment[]
---@field holds table<string, true> The keys of returned messages.

---@alias thresh.Piece { key: string, text: string, attachments: thresh.Attachment[], rank: number } Put back.

---@type thresh.Attachment[]
local attachments = {}
---@type table<string, true>
local holds = {}
---In the order of typing.
---@type thresh.Piece[]
local pieces = {}

---Called when the user has thrown the draft away.
M.on_emptied = function() end

---@param attachment thresh.Attachment
---@param others thresh.Attachment[]
---@return boolean
local function is_among(attachment, others)
  return vim.iter(others):any(function(other)
    return vim.deep_equal(other, attachment)
  end)
end

---@param wanted thresh.Attachment[]
local function set_attachments(wanted)
  attachments = {}
  local labels = {}
  for _, attachment in ipairs(wanted) do
    if not is_among(attachment, attachments) then
      table.insert(attachments, attachment)
      labels[#labels + 1] = not attachment.mentioned and attachment.label or nil
    end
  end
  input.show_attached(labels)
end

local function forget()
  holds, pieces = {}, {}
  set_attachments({})
end

---@return thresh.Piece[] leading Those that still begin the input, untouched.
---@return string typed What follows them.
local function split()
  local rest, leading = input.draft(), {}
  for _, piece in ipairs(pieces) do
    if rest == piece.text or vim.startswith(rest, piece.text .. GAP) then
      table.insert(leading, piece)
      rest = rest:sub(#piece.text + #GAP + 1)
    end
  end
  return leading, rest
end

---@param leading thresh.Piece[]
---@param typed string
local function join(leading, typed)
  pieces = leading
  local texts = vim.tbl_map(function(piece)
    return piece.text
  end, leading)
  texts[#texts + 1] = typed:find("%S") and typed or nil
  input.set_draft(table.concat(texts, GAP))
end

---@param key string
---@return boolean
function M.is_holding(key)
  return holds[key] == true
end

---Numbers an output whose name is taken, so that the user can delete the mention of one and keep the other.
---@param output thresh.Attachment
---@return thresh.Attachment
local function named_apart(output)
  local named, number = output, 1
  while input.text():find(outputs.mention(named), 1, true) and not is_among(named, attachments) do
    number = number + 1
    named = vim.tbl_extend("force", output, { uri = ("%s, %d"):format(output.uri, number) })
  end
  return named
end

---Adds a mention, with the lines that it stands for now.
---@param mention string
---@param attachment? thresh.Attachment
function M.add(mention, attachment)
  if attachment and attachment.output then
    attachment = named_apart(attachment)
    mention = outputs.mention(attachment)
  end
  if attachment then
    -- A mention that the user has deleted must not bring back the lines that it stood for.
    local is_mentioned = input.text():find(mention, 1, true) ~= nil
    local kept = vim.tbl_filter(function(other)
      local has_same_lines = other.uri == attachment.uri and vim.deep_equal(other.range, attachment.range)
      return is_mentioned or not (other.mentioned and has_same_lines)
    end, attachments)
    set_attachments(vim.list_extend(kept, { attachment }))
  end
  input.append(mention)
end

---Puts a message before what is being typed, and among the others that came back.
---@param key string
---@param message thresh.Draft
---@param rank? integer Its place in the order of typing; the last when absent.
function M.put_back(key, message, rank)
  local leading, typed = split()
  local earlier = vim.tbl_filter(function(piece)
    return piece.rank <= (rank or math.huge)
  end, leading)
  local piece = { key = key, text = message.text, attachments = message.attachments, rank = rank or math.huge }
  table.insert(leading, #earlier + 1, piece)
  holds = vim.tbl_extend("force", holds, message.holds, { [key] = true })
  join(leading, typed)
  set_attachments(vim.list_extend(vim.list_slice(attachments), message.attachments))
end

---Undoes `put_back`, unless the user has changed the text since.
---@param key string
function M.take_out(key)
  local leading, typed = split()
  for index, piece in ipairs(leading) do
    if piece.key == key then
      table.remove(leading, index)
      join(leading, typed)
      set_attachments(vim.tbl_filter(function(attachment)
        return not is_among(attachment, piece.attachments)
      end, attachments))
      return
    end
  end
end

---Takes what the input shows, to send it. If that is an earlier prompt, the draft comes back in its place.
---@return thresh.Draft
function M.take()
  local text = vim.trim(input.text())
  if input.stop_recalling() then
    return { text = text, attachments = {}, holds = {} }
  end
  local wanted = vim.tbl_filter(function(attachment)
    -- The server does this for files, but does not know what stands for an output.
    local is_named_output = attachment.output and attachment.mentioned
    return not is_named_output or text:find(outputs.mention(attachment), 1, true) ~= nil
  end, attachments)
  local taken = { text = text, attachments = wanted, holds = holds }
  input.set_draft("")
  forget()
  return taken
end

input.on_change(function()
  if (next(holds) or #attachments > 0) and not input.draft():find("%S") then
    forget()
    M.on_emptied()
  end
end)

return M
