from pydantic import Field

from ian_common.outgoing import AllowedNetworks
from ian_common.settings import FromEnvironment


class OAuthSettings(FromEnvironment):
    oauth_allow: AllowedNetworks = ()
    oauth_token_seconds: int = Field(3600, gt=0, le=86_400)
