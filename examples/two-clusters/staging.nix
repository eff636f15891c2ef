# ekn substitutes, so the branch holds finished manifests.
{
  ekn.environment = "staging";
  deployment.deployBranch = "deploy/staging";

  postBuild.substitute = {
    cluster = "staging";
    region = "eu-west-1";
  };
}
