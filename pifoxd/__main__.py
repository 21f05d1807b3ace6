import sys

from pifoxd.main import main

sys.exit(main())
