import sys

from cottoneye.cli.main import main

sys.exit(main())
