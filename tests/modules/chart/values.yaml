greeting: hello
removable: present
migration: v1
