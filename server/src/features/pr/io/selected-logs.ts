export { selectedLogs } from "../../run/io/logs";
