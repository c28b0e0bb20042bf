import { OTHERS, testWithPytest } from "./pytest.js";

testWithPytest(OTHERS);
