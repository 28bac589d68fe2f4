# For `dsh plugin add`. The plugin finds gbsh on PATH, unless its config names a binary.
- insert:
    - id: gbsh
      name: cordis:group
      group: true
      isolate: { shell: true }
      config:
        - id: gbsh-plugin
          name: dsh-gbsh
