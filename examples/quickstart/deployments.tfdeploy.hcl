# Minted afresh for each plan and each apply, with claims that say which of the two it is for.
identity_token "cloud" {
  audience = ["quickstart"]
}

deployment "dev" {
  inputs = {
    environment    = "dev"
    identity_token = identity_token.cloud.jwt
  }
}
