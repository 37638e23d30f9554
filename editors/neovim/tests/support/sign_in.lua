-- An MCP server over HTTP that only ever asks for a sign-in.
local M = {}

local function respond(origin, path, body)
  if path == "/mcp" then
    local challenge = ('WWW-Authenticate: Bearer resource_metadata="%s/resource"\r\n'):format(origin)
    return "401 Unauthorized", { error = "invalid_token" }, challenge
  elseif path == "/resource" or path:find("oauth-protected-resource", 1, true) then
    return "200 OK", { resource = origin .. "/mcp", authorization_servers = { origin } }
  elseif path == "/.well-known/oauth-authorization-server" then
    return "200 OK",
      {
        issuer = origin,
        authorization_endpoint = origin .. "/authorize",
        token_endpoint = origin .. "/token",
        registration_endpoint = origin .. "/register",
        response_types_supported = { "code" },
        code_challenge_methods_supported = { "S256" },
      }
  elseif path == "/register" then
    return "201 Created", { client_id = "tester", redirect_uris = vim.json.decode(body).redirect_uris }
  end
  return "404 Not Found", { error = "not_found" }
end

local function serve(socket, origin)
  local request = ""
  socket:read_start(function(_, data)
    request = request .. (data or "")
    local head, body = request:match("^(.-)\r\n\r\n(.*)$")
    if head and #body >= tonumber(head:lower():match("content%-length: (%d+)") or 0) then
      local status, answer, header = respond(origin, head:match("^%S+ (%S+)"), body)
      local text = vim.json.encode(answer)
      local form = "HTTP/1.1 %s\r\n%sContent-Type: application/json\r\nConnection: close\r\nContent-Length: %d\r\n\r\n"
      socket:read_stop()
      socket:write(form:format(status, header or "", #text) .. text, function()
        socket:close()
      end)
    end
  end)
end

-- Gives its origin. It listens until the tests end.
function M.start()
  local listener = assert(vim.uv.new_tcp())
  listener:bind("127.0.0.1", 0)
  local origin = "http://127.0.0.1:" .. listener:getsockname().port
  listener:listen(16, function()
    local socket = assert(vim.uv.new_tcp())
    listener:accept(socket)
    serve(socket, origin)
  end)
  return origin
end

return M
