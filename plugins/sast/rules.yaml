# The default rules of sast.run. ERROR is a flaw wherever outside input can reach it, WARNING is usually one, and INFO is
# worth a look.
rules:
  - id: python-shell-injection
    languages: [python]
    severity: ERROR
    message: A shell runs text that is built at run time. Pass a list of arguments, without shell=True.
    patterns:
      - pattern-either:
          - pattern: subprocess.$F(..., shell=True, ...)
          - pattern: os.system(...)
          - pattern: os.popen(...)
      - pattern-not: subprocess.$F("...", ...)
      - pattern-not: os.$F("...", ...)
  - id: python-eval
    languages: [python]
    severity: ERROR
    message: Text that is built at run time is run as code. Parse it instead, as with ast.literal_eval.
    patterns:
      - pattern-either:
          - pattern: eval(...)
          - pattern: exec(...)
      - pattern-not: $F("...", ...)
  - id: python-sql-injection
    languages: [python]
    severity: ERROR
    message: A query is built from text. Pass the values as parameters.
    patterns:
      - pattern-either:
          - pattern: $DB.execute(f"...{$X}...", ...)
          - pattern: $DB.execute("..." % $X, ...)
          - pattern: $DB.execute("..." + $X, ...)
          - pattern: $DB.execute("..." + $X + $Y, ...)
          - pattern: $DB.execute("...".format(...), ...)
      - pattern-not: $DB.execute("...", ...)
  - id: python-unsafe-deserialization
    languages: [python]
    severity: WARNING
    message: Loading this data can run code. Use JSON or yaml.safe_load for anything from outside.
    pattern-either:
      - pattern: pickle.load(...)
      - pattern: pickle.loads(...)
      - pattern: yaml.unsafe_load(...)
      - pattern: yaml.load($DATA)
      - pattern: yaml.load($DATA, Loader=yaml.Loader)
      - pattern: yaml.load($DATA, Loader=yaml.UnsafeLoader)
  - id: python-tls-unverified
    languages: [python]
    severity: WARNING
    message: The server's certificate is not checked. Trust its authority instead.
    pattern-either:
      - pattern: requests.$F(..., verify=False, ...)
      - pattern: httpx.$F(..., verify=False, ...)
      - pattern: ssl._create_unverified_context(...)
  - id: python-weak-hash
    languages: [python]
    severity: INFO
    message: MD5 and SHA-1 have collisions. Use SHA-256 where that matters.
    patterns:
      - pattern-either:
          - pattern: hashlib.md5(...)
          - pattern: hashlib.sha1(...)
      - pattern-not: hashlib.$F(..., usedforsecurity=False, ...)

  - id: js-shell-injection
    languages: [javascript, typescript]
    severity: ERROR
    message: A shell runs text that is built at run time. Use execFile with a list of arguments.
    patterns:
      - pattern-either:
          - pattern: child_process.exec(...)
          - pattern: child_process.execSync(...)
          - pattern: execSync(...)
          - pattern: exec(`...${$X}...`, ...)
          - pattern: exec("..." + $X, ...)
      - pattern-not: $F("...", ...)
  - id: js-eval
    languages: [javascript, typescript]
    severity: ERROR
    message: Text that is built at run time is run as code. Parse it instead, as with JSON.parse.
    patterns:
      - pattern-either:
          - pattern: eval(...)
          - pattern: new Function(...)
      - pattern-not: eval("...")
      - pattern-not: new Function(..., "...")
  - id: js-sql-injection
    languages: [javascript, typescript]
    severity: ERROR
    message: A query is built from text. Pass the values as parameters.
    patterns:
      - pattern-either:
          - pattern: $DB.query(`...${$X}...`, ...)
          - pattern: $DB.query("..." + $X, ...)
          - pattern: $DB.query("..." + $X + $Y, ...)
      - pattern-not: $DB.query("...", ...)
  - id: js-html-injection
    languages: [javascript, typescript]
    severity: WARNING
    message: Text that is built at run time becomes HTML. Set textContent, or sanitise it.
    patterns:
      - pattern: $NODE.innerHTML = $HTML
      - pattern-not: $NODE.innerHTML = "..."
      - pattern-not: $NODE.innerHTML = $PURIFIER.sanitize(...)
  - id: js-tls-unverified
    languages: [javascript, typescript]
    severity: WARNING
    message: The server's certificate is not checked. Trust its authority instead.
    pattern: "({..., rejectUnauthorized: false, ...})"

  - id: go-shell-injection
    languages: [go]
    severity: ERROR
    message: A shell runs text that is built at run time. Start the program itself, with its arguments.
    patterns:
      - pattern-either:
          - pattern: exec.Command($SHELL, "-c", $TEXT)
          - pattern: exec.CommandContext($CONTEXT, $SHELL, "-c", $TEXT)
      - pattern-not: exec.$F(..., "-c", "...")
  - id: go-sql-injection
    languages: [go]
    severity: ERROR
    message: A query is built from text. Pass the values as parameters.
    patterns:
      - pattern-either:
          - pattern: $DB.$RUN(fmt.Sprintf(...), ...)
          - pattern: $DB.$RUN("..." + $X, ...)
          - pattern: $DB.$RUN("..." + $X + $Y, ...)
      - pattern-not: $DB.$RUN("...", ...)
      - metavariable-regex:
          metavariable: $RUN
          regex: ^(Query|QueryRow|Exec)$
  - id: go-tls-unverified
    languages: [go]
    severity: WARNING
    message: The server's certificate is not checked. Trust its authority instead.
    pattern: "tls.Config{..., InsecureSkipVerify: true, ...}"

  - id: rust-tls-unverified
    languages: [rust]
    severity: WARNING
    message: The server's certificate is not checked. Trust its authority instead.
    pattern: $BUILDER.danger_accept_invalid_certs(true)

  - id: java-sql-injection
    languages: [java]
    severity: ERROR
    message: A query is built from text. Use a prepared statement with parameters.
    patterns:
      - pattern-either:
          - pattern: $DB.executeQuery($A + $B)
          - pattern: $DB.executeUpdate($A + $B)
          - pattern: $DB.prepareStatement($A + $B)
      - pattern-not: $DB.$F("...")

  - id: c-unbounded-write
    languages: [c]
    severity: WARNING
    message: This writes to a buffer with no regard for its size. Use fgets or snprintf.
    pattern-either:
      - pattern: gets(...)
      - pattern: strcpy(...)
      - pattern: strcat(...)
      - pattern: sprintf(...)
