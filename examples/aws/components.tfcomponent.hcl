# What a shop's service needs in each of its regions, made with no stored AWS credential.

required_providers {
  aws = { source = "hashicorp/aws", version = "~> 6.0" }
}

variable "environment" {
  type = string
}

variable "regions" {
  type = set(string)
}

variable "role_arns" {
  type = object({ read = string, write = string })
}

variable "identity_token" {
  type      = string
  ephemeral = true
}

provider "aws" "regional" {
  for_each = var.regions

  config {
    region = each.value

    assume_role_with_web_identity {
      role_arn           = terraform.applying ? var.role_arns.write : var.role_arns.read
      web_identity_token = var.identity_token
      session_name       = "stackd"
    }

    default_tags {
      tags = { Environment = var.environment }
    }
  }
}

component "service" {
  for_each = var.regions

  source    = "./service"
  inputs    = { name = "shop-${var.environment}" }
  providers = { aws = provider.aws.regional[each.value] }
}

output "log_group_arns" {
  type  = map(string)
  value = { for region, service in component.service : region => service.log_group_arn }
}
