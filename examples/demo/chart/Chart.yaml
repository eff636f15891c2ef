apiVersion: v2
name: cache
description: A memcached for the demo shop
version: 0.1.0
appVersion: "1.6"
