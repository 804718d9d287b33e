identity_token "kubernetes" {
  audience = ["k8s.workload.identity"]
}

deployment "dev" {
  inputs = {
    cluster        = { host = "https://127.0.0.1:6443", ca_certificate = file("cluster-ca.pem") }
    identity_token = identity_token.kubernetes.jwt
    flags          = { new-checkout = false }
  }
}
