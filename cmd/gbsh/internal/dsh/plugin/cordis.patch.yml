# For `dsh plugin add`. The plugin finds gbsh on PATH, unless its config names a binary.
# The ids differ from those that `gbsh init` writes, as DSH does not start with one id twice.
- insert:
    - id: gbsh-bundle
      name: cordis:group
      group: true
      isolate: { shell: true }
      config:
        - id: gbsh-bundle-plugin
          name: dsh-gbsh
