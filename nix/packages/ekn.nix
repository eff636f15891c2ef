# The `ekn` command, with its completions and man pages, and the programs that it runs.
{
  lib,
  stdenv,
  buildBinary,
  installShellFiles,
  makeWrapper,
  etcd,
  gitMinimal,
  kubernetes,
  kubernetes-helm,
  nix,
  sops,
}:
let
  programs = [
    gitMinimal
    kubernetes-helm
    nix
    sops
  ]
  # For `validate --manifests`. nixpkgs has kube-apiserver for Linux only.
  ++ lib.optionals stdenv.hostPlatform.isLinux [
    etcd
    kubernetes
  ];
in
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
    wrapProgram $out/bin/ekn --suffix PATH : ${lib.makeBinPath programs}
  '';

  meta.description = "Kubernetes manifests and OpenTofu configuration from NixOS modules";
}
