from pydantic import Field

from ian_common.settings import FromEnvironment, Networks


class OAuthSettings(FromEnvironment):
    oauth_allow: Networks = ()
    oauth_token_seconds: int = Field(3600, gt=0, le=86_400)
