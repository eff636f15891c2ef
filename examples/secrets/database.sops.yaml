apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  password: ENC[AES256_GCM,data:2YGWkjmRdg==,iv:+kvsLXmW+r5oj0JFlSZszvsZZLpRSwhwMAX6GDW04bg=,tag:bwrtwJFf38az4A6MVoanmg==,type:str]
sops:
  age:
    - enc: |
        -----BEGIN AGE ENCRYPTED FILE-----
        YWdlLWVuY3J5cHRpb24ub3JnL3YxCi0+IFgyNTUxOSBVR0VCM0RrQmJPSUhHbElS
        UFFQZnFkRU5jeFcvUVBHNnY2V1Z2RDZJUFFNClJRakMveWtoZVpFemNqYUpGa1J0
        YzlmaFhWT2IwWC9rMXE1TEZtcXE2R3cKLS0tIGNicTFTUUxHRlZrcm5aZnJ3VXNW
        elorV1J3Y1Z5TDBNY2hvNUR4VmR6R0EK3ToEEGCsqRVEeDqFgPWKA09epaktNWcF
        VBEx0ZEtSF2LMzX/sP/hpLTTpBlD10hj28g1aNiKqSM8P0yxU2+KXQ==
        -----END AGE ENCRYPTED FILE-----
      recipient: age1pu0z56rdqtkft78x3n07qlg0p253lgm9gt672st7e0nwv68zdscqjxgc0r
  encrypted_regex: ^(data|stringData)$
  lastmodified: "2026-12-25T05:51:00Z"
  mac: ENC[AES256_GCM,data:PPS/J8ns76qacnpk1GzX4wVtEUdwycT+F1Yk9qEKG5PMNTEzlqAv1CS8S74s5za9x0AkFv0D7tUfo/2IUqsbQlhCfxMaTmXKjx2tVSxcezySnCiSRMN3aA5ECdfiWnFKT1C+SBWtXVfzEw6LeQVdmzoW5hFf74bR+uwN9MxiHn4=,iv:b6g8iZrdCbNuisiIT5QI3EEqqAQnWjBLKeAfxr9UmJw=,tag:eMz7KMlN+kc9TyWm9FbF8A==,type:str]
  version: 3.13.1
