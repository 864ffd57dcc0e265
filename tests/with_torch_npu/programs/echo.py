import json
import sys

print(json.dumps([__name__, *sys.argv[1:]]))
sys.exit(7)
