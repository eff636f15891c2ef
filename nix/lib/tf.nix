# OpenTofu reads `${…}` and `%{…}` in every JSON string. These say which meaning a string has.
_: {
  # ref :: string -> string
  #   ref "random_pet.cluster.id" == "\${random_pet.cluster.id}"
  ref = expression: "\${${expression}}";

  # escape :: string -> string
  #   escape "echo \${HOME}" == "echo $\${HOME}"
  escape = builtins.replaceStrings [ "\${" "%{" ] [ "$\${" "%%{" ];
}
