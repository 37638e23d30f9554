"""A server behind the official Python SDK's OAuth, on $PORT. It lets anybody in, and a refresh token works once."""

import os
import secrets
import time

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

PORT = int(os.environ["PORT"])
ORIGIN = f"http://127.0.0.1:{PORT}"
LIFETIME_SECONDS = 3600


class Provider:
    def __init__(self):
        self.clients, self.codes, self.access_tokens, self.refresh_tokens = {}, {}, {}, {}

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def authorize(self, client, params):
        code = secrets.token_hex()
        asked = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, client_id=client.client_id, scopes=[], expires_at=time.time() + LIFETIME_SECONDS, **asked
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh_tokens.pop(token, None)

    async def load_access_token(self, token):
        return self.access_tokens.get(token)

    async def exchange_authorization_code(self, client, code):
        return self.issue(client, code.resource)

    async def exchange_refresh_token(self, client, token, scopes):
        return self.issue(client, token.resource)

    def issue(self, client, resource):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        grant = {"client_id": client.client_id, "scopes": [], "resource": resource}
        self.access_tokens[access] = AccessToken(token=access, **grant)
        self.refresh_tokens[refresh] = RefreshToken(token=refresh, **grant)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIME_SECONDS)


provider = Provider()
settings = AuthSettings(
    issuer_url=ORIGIN,
    resource_server_url=f"{ORIGIN}/mcp",
    client_registration_options=ClientRegistrationOptions(enabled=True),
)
server = MCPServer("guarded", auth_server_provider=provider, auth=settings)


@server.tool()
def token() -> str:
    return f"you hold {get_access_token().token}"


@server.tool()
def expire() -> str:
    """Ends the access tokens."""
    provider.access_tokens.clear()
    return "expired"


@server.tool()
def revoke() -> str:
    """Ends the refresh tokens too."""
    provider.access_tokens.clear()
    provider.refresh_tokens.clear()
    return "revoked"


server.run("streamable-http", port=PORT)
