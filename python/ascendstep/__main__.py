import sys

from ascendstep.cli import main

sys.exit(main())
