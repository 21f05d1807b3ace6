import sys

from pifoxctl.main import main

sys.exit(main())
