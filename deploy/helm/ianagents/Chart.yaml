apiVersion: v2
name: ianagents
description: Memory for AI agents, on an encrypted log that anyone can verify
version: 0.1.0
appVersion: 0.1.0
