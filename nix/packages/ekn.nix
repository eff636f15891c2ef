# The `ekn` command, with its completions and man pages, and the programs that it runs.
{
  lib,
  stdenv,
  buildBinary,
  installShellFiles,
  makeWrapper,
  age,
  gitMinimal,
  kubernetes-helm,
  nix,
  sops,
}:
buildBinary {
  pname = "ekn";

  nativeBuildInputs = [
    installShellFiles
    makeWrapper
  ];

  postInstall = lib.optionalString (stdenv.buildPlatform.canExecute stdenv.hostPlatform) ''
    for shell in bash fish zsh; do
      $out/bin/ekn completions $shell > ekn.$shell
    done
    installShellCompletion ekn.{bash,fish,zsh}

    mkdir man
    $out/bin/ekn man man
    installManPage man/*
  '';

  # A suffix, so that the user's own Nix and git come first.
  postFixup = ''
    wrapProgram $out/bin/ekn --suffix PATH : ${
      lib.makeBinPath [
        age
        gitMinimal
        kubernetes-helm
        nix
        sops
      ]
    }
  '';

  meta.description = "Kubernetes manifests and OpenTofu configuration from NixOS modules";
}
