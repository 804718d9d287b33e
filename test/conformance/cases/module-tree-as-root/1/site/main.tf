terraform {
  required_providers {
    unused = { source = "example/unused", version = "1.0.0" }
  }

  cloud {
    organization = "former"
  }
}

module "page" {
  source = "./page"
}

output "texts" { value = [module.page.text, path.root == path.module] }
