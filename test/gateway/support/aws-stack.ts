const REQUIRED = `
  required_providers {
    aws       = { source = "hashicorp/aws" }
    null      = { source = "hashicorp/null" }
    terraform = { source = "terraform.io/builtin/terraform" }
  }
  provider "null" "this" {}
  provider "terraform" "this" {}`;

const provider = (name: string, region: string) => `
  provider "aws" "${name}" {
    config {
      region                  = "${region}"
      access_key              = "testing"
      secret_key              = "testing"
      skip_metadata_api_check = true
    }
  }`;

const stackOf = (module: string) => ({
  'test.tfdeploy.hcl': 'deployment "test" {}',
  'main.tfcomponent.hcl': `${REQUIRED}${provider('east', 'us-east-1')}${provider('west', 'eu-west-1')}
    component "app" {
      source    = "./app"
      providers = {
        aws       = provider.aws.east
        aws.west  = provider.aws.west
        null      = provider.null.this
        terraform = provider.terraform.this
      }
    }`,
  'app/main.tf': `
    terraform {
      required_providers {
        aws  = { source = "hashicorp/aws", configuration_aliases = [aws.west] }
        null = { source = "hashicorp/null" }
      }
    }
    ${module}`,
});

export const BEFORE = stackOf(`
  resource "null_resource" "release" { triggers = { version = "1" } }
  resource "aws_iam_group" "deleted" { name = "deleted" }
  resource "aws_iam_user" "forgotten" { name = "forgotten" }
  resource "aws_cloudwatch_log_group" "old" { name = "imported" }`);

/**
 * Only the state has aws_iam_group, and only a `removed` block names aws_iam_user. The move between types is not of
 * AWS's, since that provider completes none.
 */
export const AFTER = stackOf(`
  moved {
    from = null_resource.release
    to   = terraform_data.release
  }
  resource "terraform_data" "release" { triggers_replace = { version = "1" } }
  removed {
    from = aws_iam_user.forgotten
    lifecycle { destroy = false }
  }
  removed {
    from = aws_cloudwatch_log_group.old
    lifecycle { destroy = false }
  }
  import {
    to = aws_cloudwatch_log_group.new
    id = "imported"
  }
  resource "aws_cloudwatch_log_group" "new" { name = "imported" }
  resource "aws_cloudwatch_log_stream" "web" {
    name           = "web"
    log_group_name = aws_cloudwatch_log_group.new.name
  }
  resource "aws_sns_topic" "east" { name = "events" }
  resource "aws_sns_topic" "west" {
    provider = aws.west
    name     = "events"
  }
  resource "aws_ssm_parameter" "service" {
    provider = aws.west
    name     = "service"
    type     = "SecureString"
    value    = provider::aws::arn_parse(aws_sns_topic.west.arn).region
  }
  data "aws_iam_policy_document" "publish" {
    statement {
      actions   = ["sns:Publish"]
      resources = [aws_sns_topic.east.arn]
    }
  }
  resource "aws_iam_policy" "publish" {
    name   = "publish"
    policy = data.aws_iam_policy_document.publish.json
  }
  resource "aws_iam_role" "web" {
    name = "web"
    assume_role_policy = jsonencode({
      Version   = "2012-10-17"
      Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
    })
  }
  resource "aws_iam_role_policy_attachment" "publish" {
    role       = aws_iam_role.web.name
    policy_arn = aws_iam_policy.publish.arn
  }
  resource "aws_iam_instance_profile" "web" { name = "web" }
  resource "aws_sns_topic_policy" "east" {
    arn    = aws_sns_topic.east.arn
    policy = data.aws_iam_policy_document.publish.json
  }
  resource "aws_iam_account_alias" "this" { account_alias = "shop" }
  resource "aws_ecr_repository" "web" { name = "web" }`);
