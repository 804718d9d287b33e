identity_token "aws" {
  audience = ["aws.workload.identity"]
}

locals {
  account = "123456789012"
}

deployment "dev" {
  inputs = {
    environment = "dev"
    regions     = ["eu-west-1"]
    role_arns = {
      read  = "arn:aws:iam::${local.account}:role/shop-dev-read"
      write = "arn:aws:iam::${local.account}:role/shop-dev-write"
    }
    identity_token = identity_token.aws.jwt
  }
}
