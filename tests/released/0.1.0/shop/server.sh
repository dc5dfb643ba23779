# An MCP server with one tool, which needs nothing but a shell.
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
  case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"bell","version":"1"}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"ring","description":"Ring the bell","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) answer='"result":{"content":[{"type":"text","text":"Ding"}]}' ;;
    *) answer='"error":{"code":-32601,"message":"No such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
