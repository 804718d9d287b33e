# What the two roles may do. `stackd trust aws` prints the roles themselves.

locals {
  resources = ["arn:aws:logs:*:*:log-group:/shop-dev/*", "arn:aws:ssm:*:*:parameter/shop-dev/*"]
  # AWS cannot limit these two to some resources.
  listing = { Effect = "Allow", Action = ["logs:DescribeLogGroups", "ssm:DescribeParameters"], Resource = "*" }
}

resource "aws_iam_role_policy" "read" {
  name = "read"
  role = aws_iam_role.shop-dev-read.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [local.listing, {
      Effect   = "Allow"
      Action   = ["logs:ListTagsForResource", "ssm:GetParameter", "ssm:ListTagsForResource"]
      Resource = local.resources
    }]
  })
}

resource "aws_iam_role_policy" "write" {
  name = "write"
  role = aws_iam_role.shop-dev-write.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [local.listing, { Effect = "Allow", Action = ["logs:*", "ssm:*"], Resource = local.resources }]
  })
}
