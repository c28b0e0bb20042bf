import { QUICK, testWithPytest } from "./pytest.js";

testWithPytest(QUICK);
